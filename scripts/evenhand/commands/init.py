import os
import shlex
import shutil
from argparse import Namespace
from pathlib import Path

from evenhand.config.folders import create_folder
from evenhand.core.errors import InputError
from evenhand.storage.layout import BUNDLE, CONFIG

EXAMPLE_DATA = Path("config/data/berkeley_1973.csv")


def main(options: Namespace) -> None:
    folder, quoted = options.folder, shlex.quote(str(options.folder))
    if options.data is None:
        create_folder(folder, (BUNDLE / CONFIG).read_text(encoding="utf-8"), (EXAMPLE_DATA,))
        (folder / EXAMPLE_DATA).parent.mkdir(exist_ok=True)
        shutil.copyfile(BUNDLE / EXAMPLE_DATA, folder / EXAMPLE_DATA)
        print(f"Wrote the Berkeley example to {folder}. Next: evenhand run {quoted}")
        return
    from evenhand.reading.draft import draft_config

    if not options.data.is_file():
        raise InputError(f"There is no file {options.data}.")
    # The file is pointed at, not copied: it may hold people's records.
    relative = os.path.relpath(options.data.resolve(), folder.resolve())
    draft = draft_config(str(options.data), relative, options.sheet)
    create_folder(folder, draft)
    to_settle = sum("TODO " in line for line in draft.splitlines())
    print(f"Drafted {folder / CONFIG}, with {to_settle} marked TODO. Check its guesses.")
    print(f"Next: evenhand check {quoted}")
