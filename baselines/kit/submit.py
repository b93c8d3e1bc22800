#!/usr/bin/env python3
"""Submits to the task from the command line. It needs only Python 3.9 or newer.

Make a token on your profile page. Give it as SHAREDTASK_TOKEN or --token, or paste it when asked.
"""

from __future__ import annotations

import argparse
import getpass
import http.client
import json
import os
import sys
import urllib.error
import urllib.request
import uuid
from pathlib import Path
from typing import Any

URL = "http://127.0.0.1:8000"
TASK = "casing-demo"


def token(args: argparse.Namespace) -> str:
    if not args.token and sys.stdin.isatty():
        args.token = getpass.getpass(f"Paste a token from {args.url}/profile/ (it stays hidden): ")
    if not args.token:
        sys.exit(f"Make a token at {args.url}/profile/ and give it as SHAREDTASK_TOKEN or --token.")
    return str(args.token).strip()


def call(args: argparse.Namespace, route: str, body: bytes | None = None, kind: str = "", login: bool = True) -> bytes:
    try:
        request = urllib.request.Request(f"{args.url.rstrip('/')}/api/v1/tasks/{args.task}/{route}", body)
        if login:
            request.add_unredirected_header("Authorization", f"Token {token(args)}")
        if kind:
            request.add_header("Content-Type", kind)
        with urllib.request.urlopen(request, timeout=120) as reply:
            if reply.url != request.full_url:  # urllib would have turned the upload into a GET
                sys.exit(f"The site has moved to {reply.url.partition('/api/')[0]}. Give that as --url.")
            return bytes(reply.read())
    except urllib.error.HTTPError as error:
        try:
            reasons = json.load(error)["errors"]
        except (ValueError, KeyError):
            reasons = [f"The server replied {error.code} {error.reason}."]
        sys.exit("\n".join(reasons))
    except (OSError, ValueError, http.client.HTTPException) as error:
        sys.exit(
            f"Cannot reach {args.url}: {getattr(error, 'reason', error)}. Sending a file again costs no second run."
        )


def upload(args: argparse.Namespace, route: str) -> Any:
    try:
        content = args.file.read_bytes()
    except OSError as error:
        sys.exit(f"Cannot read {args.file}: {error.strerror}.")
    boundary = uuid.uuid4().hex
    name = "".join(c if c.isalnum() or c in "._-" else "_" for c in args.file.name)
    field = f"--{boundary}\r\nContent-Disposition: form-data; name="
    head = f'{field}"message"\r\n\r\n{getattr(args, "message", "")}\r\n{field}"file"; filename="{name}"\r\n\r\n'
    body = head.encode(errors="replace") + content + f"\r\n--{boundary}--\r\n".encode()
    reply = json.loads(call(args, route, body, f"multipart/form-data; boundary={boundary}"))
    for note in reply["notes"]:
        show(f"Note: {note}")
    return reply


def show(line: str) -> None:
    """Other people's text must not steer your terminal."""
    printable = "".join(c if c.isprintable() else " " for c in line)
    print(printable.encode(sys.stdout.encoding, "replace").decode(sys.stdout.encoding))


def submit(args: argparse.Namespace) -> None:
    """send a file of predictions"""
    reply = upload(args, "submissions/")
    show(f"Public score {reply['public_score']:.6f}. Runs left: {reply['runs_left']}, until {reply['resets_at']}.")


def check(args: argparse.Namespace) -> None:
    """check a file's format, at no cost"""
    upload(args, "check/")
    show("The format is right. Nothing was submitted.")


def submissions(args: argparse.Namespace) -> None:
    """list your team's runs"""
    reply = json.loads(call(args, "submissions/"))
    for run in reply["results"]:
        score = "withheld" if run["public_score"] is None else f"{run['public_score']:.6f}"
        show(f"{run['id']:>6}  {run['submitted_at'][:16].replace('T', ' ')} UTC  {score}  {run['message']}")
    show(f"Runs left: {reply['runs_left']}, until {reply['resets_at']}.")


def leaderboard(args: argparse.Namespace) -> None:
    """show the board"""
    route = "leaderboard/" + ("?partition=private" if args.private else "")
    for row in json.loads(call(args, route, login=False))["results"]:
        show(f"{row['rank'] or '':>4}  {row['score']:.5f}  {row['team']}{' (baseline)' if row['baseline'] else ''}")


def download(args: argparse.Namespace) -> None:
    """save the latest data as a zip"""
    content, out = call(args, "data/"), args.out or Path(f"{args.task}-data.zip")
    try:
        out.write_bytes(content)
    except OSError as error:
        sys.exit(f"Cannot write {out}: {error.strerror}.")
    show(f"Wrote {out}")


def main() -> None:
    site = argparse.ArgumentParser(add_help=False, argument_default=argparse.SUPPRESS)
    defaults = {"url": URL, "task": TASK, "token": ""}
    for option in defaults:
        site.add_argument(f"--{option}", help=f"or set SHAREDTASK_{option.upper()}")
    parser = argparse.ArgumentParser(description=__doc__, parents=[site])
    choices, commands = parser.add_subparsers(dest="command", required=True), {}
    for action in (submit, check, submissions, leaderboard, download):
        commands[action.__name__] = choices.add_parser(action.__name__, help=action.__doc__, parents=[site])
        commands[action.__name__].set_defaults(action=action)
    for name in ("submit", "check"):
        commands[name].add_argument("-f", "--file", type=Path, required=True)
    commands["submit"].add_argument("-m", "--message", default="")
    commands["leaderboard"].add_argument("--private", action="store_true", help="the final ranking, once published")
    commands["download"].add_argument("-o", "--out", type=Path)
    given = {name: os.environ.get(f"SHAREDTASK_{name.upper()}") or value for name, value in defaults.items()}
    args = parser.parse_args(namespace=argparse.Namespace(**given))
    args.action(args)


if __name__ == "__main__":
    main()
