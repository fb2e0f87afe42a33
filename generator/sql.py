"""Parsing Spark SQL."""

import logging

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError

from sharebench.model.errors import InputError

DIALECT = "spark"

# It warns about statements that it cannot parse, which are refused below with a better message.
logging.getLogger("sqlglot").setLevel(logging.ERROR)


def parse_query(sql: str, place: str) -> exp.Query:
    try:
        trees = [tree for tree in sqlglot.parse(sql, DIALECT) if tree and not isinstance(tree, exp.Semicolon)]
    except (SqlglotError, RecursionError) as error:
        raise InputError(f"{place} is not valid Spark SQL: {_cause(error)}.") from None
    if len(trees) != 1 or not isinstance(trees[0], exp.Query) or trees[0].find(exp.DML, exp.DDL, exp.Into):
        raise InputError(f"{place} must be one query that only reads: a SELECT, with or without WITH.")
    return trees[0]


def parse_predicate(sql: str, place: str) -> exp.Expr:
    try:
        predicate, *others = sqlglot.Dialect.get_or_raise(DIALECT).parse_into(exp.Condition, sql)
    except (SqlglotError, RecursionError) as error:
        raise InputError(f"{place} is not a SQL predicate: {_cause(error)}.") from None
    if predicate is None or any(others):
        raise InputError(f"{place} must be one predicate.")
    return predicate


def _cause(error: Exception) -> str:
    if isinstance(error.__cause__ or error, RecursionError):
        return "it is nested too deeply"
    if isinstance(error, ParseError) and error.errors:
        return f"unexpected '{error.errors[-1]['highlight']}' in line {error.errors[-1]['line']}"
    return str(error)
