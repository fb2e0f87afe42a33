# The apps take turns: each submits a burst while the others are idle.
# Times are in seconds, for a cluster on which a burst takes about a minute under static. They shrink to fit the target.
kind: bursty
intensity: 4
offset: 60
min_duration: 45
max_duration: 65
duration: 600
lead_in: 120
# Both spend their time on the fact table, so they speed up with cores. Each further query lengthens the warm-up.
queries: [q7, q43]
