"""Prolific's API, as docs.prolific.com describes it. This has been run against a local stand-in only."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote, urljoin

from django.conf import settings

from crowd.models import Sitting, Study
from sharedtask.errors import Forbidden, Refusal, Unavailable

PARAMETERS = "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
TIMEOUT = 20
TRIES = 4


class Declined(Refusal):
    """Prolific answered that it did not do it. After any other failure, nobody knows."""

    def __init__(self, message: str, code: int = 0) -> None:
        super().__init__(message)
        self.code = code


def call(method: str, route: str, body: dict[str, Any] | None = None, *, tries: int = TRIES) -> Any:
    """Only a 429 is tried again: it alone says that nothing happened and that later may do."""
    import requests

    url = urljoin(settings.PROLIFIC_URL, route)
    if not settings.PROLIFIC_TOKEN:
        raise Declined("This site has no PROLIFIC_TOKEN.")
    if not url.startswith(settings.PROLIFIC_URL):  # the token carries full rights
        raise Declined("Prolific pointed to an address outside its API, which was not followed.")
    headers = {"Authorization": f"Token {settings.PROLIFIC_TOKEN}"}
    try:
        for attempt in range(tries):
            reply = requests.request(method, url, json=body, headers=headers, timeout=TIMEOUT, allow_redirects=False)
            if reply.status_code != 429 or attempt == tries - 1:
                break
            wait = reply.headers.get("Retry-After", "")
            time.sleep(min(int(wait) if wait.isdecimal() else 2**attempt, 5))
        if 400 <= reply.status_code < 500 and reply.status_code != 408:
            raise Declined(f"Prolific refused ({reply.status_code}): {reply.text[:300]}", reply.status_code)
        if reply.status_code >= 300:
            raise Unavailable(f"Prolific replied with an error ({reply.status_code}).")
        return reply.json() if "json" in reply.headers.get("Content-Type", "") and reply.content else {}
    except requests.RequestException as error:
        raise Unavailable(f"Prolific did not answer ({type(error).__name__}).") from error


def verify(study: Study, query: Mapping[str, str]) -> tuple[str, str]:
    """The link's parameters are unsigned, so Prolific is asked whose submission this is."""
    person, session = query.get("PROLIFIC_PID", ""), query.get("SESSION_ID", "")
    stranger = Forbidden("Prolific does not know this visit. Open the study from Prolific.")
    if not re.fullmatch(r"[A-Za-z0-9]{1,64}", session) or query.get("STUDY_ID") != study.remote_id:
        raise stranger
    try:
        found = call("GET", f"submissions/{session}/")
    except Declined as error:
        raise (
            stranger if error.code == 404 else Unavailable("Prolific could not confirm you. Reload soon.")
        ) from error
    if (found.get("participant", found.get("participant_id")), found.get("study_id")) != (person, study.remote_id):
        raise stranger
    if found.get("status") not in ("ACTIVE", "RESERVED"):
        raise Forbidden("This submission is over on Prolific.")
    return person, session


def exit_url(sitting: Sitting) -> str:
    return f"https://app.prolific.com/submissions/complete?cc={quote(sitting.study.completion_code)}"


def create_draft(study: Study, link: str) -> tuple[str, int]:
    """The draft's id, and what publishing it would cost in cents. A draft costs nothing."""
    size = {"reward": study.reward, "total_available_places": study.places}
    cost = call("POST", "study-cost-calculator/", size)["total_cost"]
    code = {"code": study.completion_code, "code_type": "COMPLETED", "actions": [{"action": "MANUALLY_REVIEW"}]}
    body = {
        "name": study.campaign.title,
        "description": f"Label {study.items_each} short English texts. The first page has instructions.",
        "external_study_url": link + PARAMETERS,
        "prolific_id_option": "url_parameters",
        "completion_codes": [code],
        "estimated_completion_time": study.minutes,
    }
    return call("POST", "studies/", body | size)["id"], round(cost)


def status(study: Study) -> str:
    return call("GET", f"studies/{study.remote_id}/")["status"]


def transition(study: Study, action: str) -> None:
    call("POST", f"studies/{study.remote_id}/transition/", {"action": action})


def submissions(study: Study) -> Iterator[dict[str, Any]]:
    route: str | None = f"studies/{study.remote_id}/submissions/"
    seen = set()
    while route and route not in seen:
        seen.add(route)
        try:
            page = call("GET", route)
        except Declined as error:
            if error.code == 404 and len(seen) > 1:  # a page past the end
                return
            raise
        yield from page["results"]
        following = page.get("next") or (page.get("_links") or {}).get("next")
        route = following.get("href") if isinstance(following, dict) else following


def approve(sitting: Sitting) -> None:
    call("POST", f"submissions/{sitting.remote_id}/transition/", {"action": "APPROVE"})


def set_up_bonuses(study: Study, sittings: list[Sitting], cents: int) -> tuple[str, int]:
    """Pays nothing yet. Unlike a reward, a bonus is given in whole currency units."""
    lines = "\n".join(f"{sitting.remote_id},{cents // 100}.{cents % 100:02}" for sitting in sittings)
    made = call("POST", "submissions/bonus-payments/", {"study_id": study.remote_id, "csv_bonuses": lines})
    return made["id"], round(made["total_amount"])


def pay_bonuses(batch: str) -> None:
    """Repeating this call pays again, so it is made once."""
    call("POST", f"bulk-bonus-payments/{batch}/pay/", tries=1)
