"""Any marketplace that passes an id in the link and takes a code, such as CloudResearch Connect or SONA."""

from __future__ import annotations

import re
from collections.abc import Mapping
from urllib.parse import quote

from crowd.models import Sitting, Study
from sharedtask.errors import Forbidden


def verify(study: Study, query: Mapping[str, str]) -> tuple[str, str]:
    """The person and their sitting.

    Such ids are unsigned, so only the secret link and the list of ids vouch for them.
    """
    person = query.get(study.id_parameter, "").strip()
    if not re.fullmatch(r"[\w.@-]{1,100}", person):
        raise Forbidden(f"The link has no {study.id_parameter}. Open it from the marketplace.")
    if study.expected_ids.strip() and person not in study.expected_ids.split():
        raise Forbidden("Your id is not among those that this study expects.")
    return person, person


def exit_url(sitting: Sitting) -> str:
    study = sitting.study
    return study.return_url.replace("{id}", quote(sitting.remote_id)).replace("{code}", quote(study.completion_code))
