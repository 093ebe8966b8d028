"""How the Snakefile finds its session: the command line's, a cluster's, or one of its own."""

import sys
from typing import Any

from evenhand.core.errors import EvenhandError, InputError
from evenhand.workflow.calls import OWN_CONFIG, Purpose, purpose_of_this_process
from evenhand.workflow.plan import SAVED_PLAN, Plan
from evenhand.workflow.session import Session


def join_session(workflow: Any) -> Session:
    try:
        if workflow.config:
            raise InputError(OWN_CONFIG)
        if Session.active:
            return Session.active
        if not workflow.is_main_process:  # a job on a cluster follows the plan that submitted it
            return Session(Plan.model_validate_json(SAVED_PLAN.read_bytes()), leads=False)
        executing = workflow.output_settings and not workflow.output_settings.dryrun
        return Session.open(look_only=not executing or purpose_of_this_process() is Purpose.LOOK)
    except EvenhandError as error:
        print(error, file=sys.stderr)
        sys.exit(error.status)
