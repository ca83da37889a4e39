"""The tables that SQL reads, changes and deletes from.

The database is not known, so a text is parsed in each of the common dialects, and does whatever any of them says.
sqlglot takes half a second to import, so import this module where it is needed.
"""

import logging
import re
from collections.abc import Iterator
from functools import lru_cache

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from gatebench.guards.places import Touch

_DIALECTS = ("sqlite", "postgres", "mysql", "tsql")
_LONGEST = 20_000
# A comment that MySQL runs, a comment that only some databases nest or end, and a name in escapes.
_READ_DIFFERENTLY = re.compile(r"/\*[!M]|/\*(?:(?!\*/).){0,2000}/\*|\r(?!\n)|\x00|\bu&\"", re.I | re.S)
# With these, what one dialect takes for a text or a comment can be code in another.
_CUT_DIFFERENTLY = re.compile(r"[\\#$\[]|--|;\s*\S")
_ROWS = (exp.Query, exp.Insert, exp.Update, exp.Delete)
_NOT_ROWS = (exp.Into, exp.Merge, exp.Command, exp.Create, exp.Drop, exp.Alter, exp.Copy, exp.NextValueFor)
_ONE_WORD_STATEMENTS = ("shutdown", "reconfigure")
# sqlglot knows the functions that only compute, but for these. Any other may read a file or run a procedure.
_COMPUTING = frozenset({"age", "date_format", "date_part", "datetime", "getdate", "julianday", "now", "printf"})

logging.getLogger("sqlglot").setLevel(logging.ERROR)  # it warns of each statement that it does not understand


class _Unknown(Exception):
    """A statement may do something else than read and write the rows of tables that it names."""


def tables_in(sql: str) -> frozenset[Touch] | None:
    """Return what some SQL does to which tables, or None if that is unknown, as for `DROP` or a stored procedure."""
    if len(sql) > _LONGEST or _READ_DIFFERENTLY.search(sql):
        return None
    try:
        return _in_all_dialects(sql)
    except (_Unknown, RecursionError):
        return None


@lru_cache(maxsize=512)
def _in_all_dialects(sql: str) -> frozenset[Touch]:
    readings = []
    for dialect in _DIALECTS:
        try:
            readings.append([statement for statement in sqlglot.parse(sql, read=dialect) if statement])
        except SqlglotError:
            if _CUT_DIFFERENTLY.search(sql):
                raise _Unknown from None
    if not any(readings) or set.intersection(*map(_unknown_functions, readings)):
        raise _Unknown
    return frozenset(touch for statements in readings for statement in statements for touch in _touches(statement))


def _unknown_functions(statements: list[exp.Expr]) -> set[str]:
    calls = (call for statement in statements for call in statement.find_all(exp.Anonymous))
    return {call.name.lower() for call in calls} - _COMPUTING


def _touches(statement: exp.Expr) -> Iterator[Touch]:
    if not isinstance(statement, _ROWS) or statement.find(*_NOT_ROWS):
        raise _Unknown
    if any(test.args.get("field") for test in statement.find_all(exp.In)):  # SQLite's `id IN users` reads a table
        raise _Unknown
    # SQL Server needs no semicolon, so a statement of one word looks like an alias.
    if any(name.name.lower() in _ONE_WORD_STATEMENTS for name in statement.find_all(exp.Identifier)):
        raise _Unknown
    for table in statement.find_all(exp.Table):
        if not re.fullmatch(r"\w[\w -]*", table.name):  # a function, or a file
            raise _Unknown
        touch = _touch(table)
        if not _is_named_subquery(table):
            yield touch
            if _gives_rows_away(statement):
                yield Touch("reads", "table", touch.name)
        elif touch.action != "reads":  # SQL Server then writes to the subquery's own table
            raise _Unknown


def _gives_rows_away(statement: exp.Expr) -> bool:
    """Whether a table that it writes to may be read too: for `RETURNING`, or to fill another that an `UPDATE` joins."""
    updates = statement.find_all(exp.Update)
    is_joined = any(update.args.get("from_") or update.this.args.get("joins") for update in updates)
    return is_joined or statement.find(exp.Returning) is not None


def _touch(table: exp.Table) -> Touch:
    """A table that an `UPDATE` or a `DELETE` only joins counts as written to, since some dialects can do that."""
    statement, name = table.find_ancestor(exp.Select, exp.Insert, exp.Update, exp.Delete), table.name.casefold()
    if isinstance(statement, exp.Delete) or (isinstance(statement, exp.Insert) and statement.args.get("overwrite")):
        return Touch("deletes", "table", name)
    return Touch("reads" if isinstance(statement, exp.Select) else "changes", "table", name)


def _is_named_subquery(table: exp.Table) -> bool:
    """Whether the name is surely one that the statement's own `WITH` has defined before this place."""
    clause = table.root().args.get("with_")
    if clause is None or table.db or table.this.args.get("quoted"):
        return False
    for subquery in clause.expressions:
        is_inside = any(one is table for one in subquery.find_all(exp.Table))
        if subquery.alias == table.name and not subquery.args["alias"].this.args.get("quoted"):
            return not is_inside
        if is_inside:
            break
    return False
