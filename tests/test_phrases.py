from delegation.phrases import percent, printable


def test_a_rate_is_never_rounded_up_to_a_threshold():
    rates = (None, 0, 0.0001, 0.29, 0.49999, 0.99999, 1)
    assert list(map(percent, rates)) == [
        "n/a",
        "0.0%",
        "<0.1%",
        "29.0%",
        "49.9%",
        "99.9%",
        "100.0%",
    ]


def test_controls_are_spelled_out():
    assert printable("é\x1b[2J\n\u202e") == "é\\x1b[2J\\n\\u202e"
