"""Tables to words, pictures, a page and a workbook. Nothing here estimates anything."""
