"""A range: the predicate on `date_dim` that takes the place of a query's own date filter."""

from sqlglot import exp

from sharebench.generator.sql import parse_predicate
from sharebench.model.catalog import Variant
from sharebench.model.errors import InputError, did_you_mean

DATE_COLUMNS = frozenset(
    f"d_{name}"
    for names in (
        "date_sk date_id date month_seq week_seq quarter_seq year dow moy dom qoy fy_year fy_quarter_seq fy_week_seq",
        "day_name quarter_name holiday weekend following_holiday first_dom last_dom same_day_ly same_day_lq",
        "current_day current_week current_month current_quarter current_year",
    )
    for name in names.split()
)


def parse_range(text: str) -> exp.Expr:
    place = f"the range '{text[:200]}'"
    predicate = parse_predicate(text, place)
    if not (columns := _columns(predicate)) or predicate.find(exp.Select):
        raise InputError(f"{place} must be a predicate on date_dim's columns, such as d_year = 2000.")
    if unknown := min(columns - DATE_COLUMNS, default=None):
        raise InputError(f"{place} names '{unknown}', no column of date_dim. {did_you_mean(unknown, DATE_COLUMNS)}")
    return predicate


def with_range(tree: exp.Query, variant: Variant) -> exp.Query:
    """Refuses a query that uses its dates in more than one way, since any replacement would make it another query."""
    predicate = parse_range(variant.range)
    replaced: set[frozenset[str]] = set()
    for select in list(tree.find_all(exp.Select)):
        tables = [table.name.lower() for table in select.find_all(exp.Table) if table.parent_select is select]
        if "date_dim" not in tables or not (where := select.args.get("where")):
            continue
        terms = list(where.this.flatten(unnest=False)) if isinstance(where.this, exp.And) else [where.this]
        if not (filters := [term for term in terms if _is_date_filter(term)]):
            continue
        replaced.add(frozenset(term.sql(comments=False) for term in filters))
        if tables.count("date_dim") > 1 or not select.args.get("joins") or len(replaced) > 1:
            raise InputError(f"{variant.query} filters on dates in several ways, so it can take no range.")
        select.where(*(term for term in terms if term not in filters), predicate.copy(), append=False, copy=False)
    if not replaced:
        raise InputError(f"{variant.query} has no date filter that a range could replace. Leave its range empty.")
    return tree


def _columns(expression: exp.Expr) -> set[str]:
    return {column.name.lower() for column in expression.find_all(exp.Column)}


def _is_date_filter(term: exp.Expr) -> bool:
    """A term such as `d.d_week_seq = sales.d_week_seq` is a join, though it names only date columns."""
    is_join = any(_columns(each.left) and _columns(each.right) for each in term.find_all(exp.EQ))
    return set() < _columns(term) <= DATE_COLUMNS and not is_join and not term.find(exp.Select)
