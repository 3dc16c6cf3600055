from analysis.report.confidence_note import explain_confidence


def test_the_measured_share_stands_beside_the_confidence_or_is_said_to_be_missing():
    bands = [
        {"objects": 10, "confidence": 0.5, "correct": 0.4},
        {"objects": 30, "confidence": 0.98, "correct": 0.8},
    ]
    assert explain_confidence(bands, "experts").endswith(
        "On the 40 objects that could be checked, the crowd's mean confidence is 86%, and 70% "
        "have the experts' label."
    )
    assert "not measured" in explain_confidence((), None)
    assert "70% have the dataset's label, which may itself be wrong" in explain_confidence(
        bands, "dataset"
    )
