"""What runs in the cluster: a driver for each app, and their coordinator. They share no disk and no clock."""
