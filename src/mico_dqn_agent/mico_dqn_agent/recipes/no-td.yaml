# The default recipe without the temporal-difference loss: its outputs only rank the actions.
td_weight: 0
