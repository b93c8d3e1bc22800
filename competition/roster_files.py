"""Reads a roster as Moodle, Canvas or a spreadsheet exports it."""

from __future__ import annotations

from dataclasses import dataclass

from competition import team_names
from competition.models.teams import NAME_LENGTH
from sharedtask import accounts
from sharedtask.errors import BadFile, Faults, Refusal, quoted
from sharedtask.reading.tables import NoHeader, Table, has_column, read_table

EMAIL = ("email", "email address", "e-mail", "e-mail address", "mail", "student email", "email id")
LOGIN = ("sis login id", "login id", "login", "username")  # Canvas often has the address only here
NAME = ("name", "full name", "student", "student name", "display name")
FIRST = ("first name", "firstname", "given name", "given names", "forename")
LAST = ("last name", "lastname", "surname", "family name")
TEAM = ("team", "team name", "group", "group name", "groups")


@dataclass(frozen=True)
class Person:
    email: str
    name: str
    team: str


def read_roster(data: bytes) -> tuple[list[Person], list[str]]:
    """The people, and notes on what was left out."""
    try:
        table = read_table(data, has_column(*EMAIL), has_column(*LOGIN))
    except NoHeader as error:
        raise BadFile(f"{error} A roster's first line should be email,name,team.") from error
    faults, notes = Faults(), []
    people: dict[str, tuple[int, Person]] = {}
    for line, cells in table.regular_rows(faults):
        if _is_filler(table, cells):
            notes.append(f"Line {line} is not a student, and was left out.")
            continue
        try:
            person = _person(table, cells)
        except BadFile:
            raise
        except Refusal as refusal:
            faults.add(f"Line {line}: {refusal}")
            continue
        first_line, first = people.setdefault(person.email, (line, person))
        if first_line == line:
            continue
        if first.team and person.team and team_names.key(first.team) != team_names.key(person.team):
            both = f"{quoted(first.team)} and {quoted(person.team)}"
            faults.add(f"Lines {first_line} and {line} put {person.email} in two teams, {both}. Keep one.")
        people[person.email] = first_line, Person(person.email, first.name or person.name, first.team or person.team)
        notes.append(f"Line {line} repeats {person.email}, who is enrolled once.")
    faults.check()
    if not people:
        raise BadFile("The roster has a header but no people.")
    return [person for _, person in people.values()], notes


def _cell(table: Table, cells: list[str], names: tuple[str, ...]) -> str:
    place = table.find(*names)
    return "" if place is None else team_names.tidy(cells[place])


def _is_filler(table: Table, cells: list[str]) -> bool:
    """The rows that Canvas adds to a gradebook."""
    address = _cell(table, cells, EMAIL + LOGIN)
    labels = {_cell(table, cells, NAME).lower()}
    return "@" not in address and (
        bool(labels & {"points possible", "student, test", "test student"})
        or (labels == {""} and any("posting" in cell.lower() or cell.strip() == "Muted" for cell in cells))
    )


def _person(table: Table, cells: list[str]) -> Person:
    address = _cell(table, cells, EMAIL + LOGIN).removeprefix("mailto:")
    if not address:
        raise Refusal("there is no email address.")
    if address.endswith(">") and address.count("<") == 1:  # Ada Lovelace <ada@example.edu>
        address = address[address.index("<") + 1 : -1]
    parts = " ".join(filter(None, [_cell(table, cells, FIRST), _cell(table, cells, LAST)]))
    name = _cell(table, cells, NAME)
    if table.find("student") is not None and name.count(",") == 1:  # Canvas writes "Lovelace, Ada"
        name = " ".join(part.strip() for part in reversed(name.split(",")))
    team = _cell(table, cells, TEAM)
    if len(team) > NAME_LENGTH:
        raise Refusal(f"the team's name is longer than {NAME_LENGTH} characters.")
    if table.find(*TEAM) == table.find("groups") and "," in team:
        raise Refusal(f"{quoted(team)} lists several groups. Keep the one that is the team.")
    return Person(accounts.clean_email(address), (parts or name)[:150], "" if team.lower() == "no groups" else team)
