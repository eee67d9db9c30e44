# The default recipe without the oracle. The eye and the position prediction keep their labels.
teacher_weight: 0
oracle_steps: 0
