"""Jobs are threads, and packages with circular imports break when two threads load them at once.

So a slow import that is put off until a job needs it happens under this lock.
"""

import threading

IMPORTING = threading.RLock()
