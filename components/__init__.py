"""The Pulumi components, and the program that Pulumi runs."""
