# Add it to dqn or double-dqn to see overestimation: noisier values, a squared loss, and errors that last longer.
discount: 0.98
value_scale: 1
td_huber: 2
td_weight: 20
averaging: 0.5
