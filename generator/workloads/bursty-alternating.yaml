# The apps take turns: each submits a burst while the others are idle.
# Times are in seconds, for a cluster on which a burst takes about a minute under static. They shrink to fit the target.
kind: bursty
intensity: 4
offset: 60
min_duration: 45
max_duration: 65
duration: 600
lead_in: 120
# It spends nine tenths of its time on the fact table, so it speeds up with cores. Queries with more joins spend too much
# of two seconds in the driver, and each further query lengthens the warm-up.
queries: [q43]
