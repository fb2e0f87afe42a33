import re

from hypothesis import example, given
from hypothesis import strategies as st

from sharebench.kube import names

STACKS = st.text("ab1 /\n\u00e9\u0130\u6f22", min_size=1, max_size=100) | st.text("aZ9-_.", min_size=1, max_size=40)


@given(STACKS)
@example("a" * 20)
@example("a" * 21)
@example("abcdefghij-klmnopqrstuvwxyz")
def test_any_stack_gives_names_that_kubernetes_accepts(stack):
    assert re.fullmatch(r"[a-z0-9]([-a-z0-9]*[a-z0-9])?", names.slug(stack))
    assert len(f"{names.job_set(stack)}-app999-exec-100000") <= 63
    assert len(names.slug(stack)) <= 20


@given(STACKS)
def test_stacks_that_look_alike_keep_apart(stack):
    alike = {stack, stack.upper(), stack.lower(), f"{stack}-", f"{stack}_", f"{stack}{'x' * 30}", f"{stack}{'x' * 31}"}
    assert len(set(map(names.slug, alike))) == len(alike)


def test_a_plain_name_stays_as_it_is():
    assert names.job_set("dynamic-2") == "sharebench-dynamic-2"
