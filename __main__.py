"""Pulumi's entry. The stack's name says whether it is the platform or a mechanism."""

from sharebench.components.program import main

main()
