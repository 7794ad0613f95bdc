import random

from bench import pairings


def test_no_pair_of_programs_crashes_the_counter():
    assert pairings.failures(pairings.pairs(pairings.OWN_WAYS, pairings.OWN_WAYS)) == []


def test_no_known_program_crashes_it_on_either_side_of_any_operator():
    chance = random.Random(1)
    for known in pairings.known_commands():
        others = chance.sample(pairings.OWN_WAYS, 2)
        both_ways = (*pairings.pairs([known], others), *pairings.pairs(others, [known]))
        assert pairings.failures(both_ways) == []


def test_no_pair_of_cmdlets_crashes_it():
    known, operators = pairings.POWERSHELL, pairings.POWERSHELL_OPERATORS
    assert pairings.failures(pairings.pairs(known, known, operators), "powershell") == []
