# `small`, and the compact network, for a thesis recipe that sees the image.
extends: small
network: compact
head_updates: 2
