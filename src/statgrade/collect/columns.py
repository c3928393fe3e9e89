"""Works out what a table's columns hold, from their names or from Moodle's column order."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

# The first of these that a sheet has is its main id.
_ID_COLUMNS = """id, identifier, canvas user id, student id, sid, user id, sis user id,
    org defined id, id number, student number, username, login, login id, sis login id, net id,
    email, email address"""
_TRANSLATIONS = {
    "identifier": "Identifiant, Identificador, Identificativo, Identificatie",
    "id number": "ID-Nummer, Matrikelnummer, Numéro d'identification, Matricule, Número de ID",
    "username": "Anmeldename, Benutzername, Nom d'utilisateur, Nombre de usuario, Gebruikersnaam",
    "email address": """E-Mail-Adresse, Adresse de courriel, Courriel, Dirección de correo,
        Endereço de email, Indirizzo email, E-mailadres""",
    "full name": "Vollständiger Name, Nom complet, Nombre completo, Nome completo, Volledige naam",
    "first name": "Vorname, Prénom, Voornaam",
    "last name": "Nachname, Nom de famille, Achternaam",
    "group": "Gruppe, Groupe, Grupo, Gruppo, Groep, Grupp, Grup, Grupa, Ryhmä, Skupina, Группа",
    "grade": "Bewertung, Note, Calificación, Nota, Valutazione, Cijfer",
    "maximum grade": "Bestwertung, Note maximale, Calificación máxima, Nota máxima",
    "last modified (submission)": """Zuletzt geändert (Abgabe), Última modificación (entrega),
        Dernière modification (travail remis)""",
    "last modified (grade)": """Zuletzt geändert (Bewertung), Dernière modification (note),
        Última modificación (calificación)""",
    "feedback comments": """Feedback als Kommentar, Feedback par commentaires,
        Commentaires de feedback, Comentarios de retroalimentación""",
}
# Moodle's word for a student whose name is hidden. It also starts each id in a worksheet.
PARTICIPANT = r"(?:Participante?|Partecipante|Teilnehmer(?:\W?in)?|Deelnemer)"
_NUMBERED = re.compile(r"(\D+)(\d+)")
_POINTS = re.compile(r"\d+(?:[.,]\d+)?")
_TIME = re.compile(r"-|'-|(?=.*\d{4}).*\d[:.h]\d\d.{0,12}")


def heading(text: str) -> str:
    """Normalise a column's name by dropping its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFC", text).casefold())


ID_HEADINGS = list(map(heading, _ID_COLUMNS.split(",")))
_ENGLISH = {
    heading(name): heading(english)
    for english, names in _TRANSLATIONS.items()
    for name in names.split(",")
}
KNOWN_HEADINGS = {*ID_HEADINGS, *_ENGLISH, *_ENGLISH.values(), "name", "student", "section"}


def find_columns(header: Sequence[str], rows: Sequence[Sequence[str]]) -> dict[str, int]:
    """Map each column's heading, and its English equivalent, to the column's index."""
    own = {heading(name): place for place, name in reversed(list(enumerate(header)))}
    translated = {_ENGLISH[name]: place for name, place in own.items() if name in _ENGLISH}
    named = translated | own
    if {"identifier", "grade"} <= own.keys():
        return named
    prefix, rows = _numbered_rows(rows)
    if prefix and re.fullmatch(PARTICIPANT, prefix.strip(), re.IGNORECASE):
        named.setdefault("identifier", 0)
    by_order = _worksheet_columns(len(header), rows) if prefix else {}
    # A column that is known by its name is not given a second meaning.
    taken = {place for name, place in named.items() if name in KNOWN_HEADINGS} - {0}
    return {heading(name): place for name, place in by_order.items() if place not in taken} | named


def _numbered_rows(rows: Sequence[Sequence[str]]) -> tuple[str, list[Sequence[str]]]:
    """Find the word before the number in most rows' first cell, as in "Participant 12".

    Returns the word and the rows that have it.
    """
    found = (_NUMBERED.fullmatch(row[0].strip()) for row in rows)
    prefixes = [match[1] if match else "" for match in found]
    for prefix, count in Counter(filter(None, prefixes)).most_common(1):
        if 2 * count >= len(rows):
            return prefix, [row for row, own in zip(rows, prefixes, strict=True) if own == prefix]
    return "", []


def _worksheet_columns(width: int, rows: Sequence[Sequence[str]]) -> dict[str, int]:
    """Moodle's grading worksheet in any language. Empty for another table.

    Its columns are the identifier, the name, [others], the grade, the maximum, [the workflow's
    state], whether it can be changed, the submission's time, [text], the grade's time, comments.
    """
    values = [[row[i].strip() if i < len(row) else "" for row in rows] for i in range(width)]
    times = [i for i, cells in enumerate(values) if all(map(_TIME.fullmatch, cells))]
    if len(times) < 2:
        return {}
    submitted, marked = times[-2:]
    columns = {
        "identifier": 0,
        "last modified (submission)": submitted,
        "last modified (grade)": marked,
    }
    for place in (submitted - 2, submitted - 3):
        if place > 1 and len(set(values[place])) == 1 and _POINTS.fullmatch(values[place][0]):
            grade = place - 1
            columns |= {"grade": grade, "maximum grade": place}
            break
    else:
        return {}
    if marked + 1 < width:
        columns["feedback comments"] = marked + 1
    # With anonymous marking the status comes second, and is alike for many.
    names = values[1]
    if grade > 2 and len(set(names)) > 0.8 * len(names):
        columns["full name"] = 1
    for place in range(2, grade):
        if 2 * sum("@" in cell for cell in values[place]) > len(rows):
            columns["email address"] = place
    return columns
