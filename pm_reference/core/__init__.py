"""The two papers. This directory imports only the standard library, so a copy of it runs.

Schmidhuber (1991): read autograd, networks, objectives, settings, training, sequences.
Deco and Parra (1993): read boltzmann. Both take their random numbers from sampling.

The core assumes that its arguments are lists of finite numbers. The public modules in the
parent package validate a caller's data, and then call the functions here.
"""
