import pytest

from tests.support.naming import clean


@pytest.mark.parametrize(
    "pair",
    [
        *[
            ("sofa", "couch"),
            ("donut", "doughnut"),
            ("airplane", "aeroplane"),
            ("car", "automobile"),
        ],
        *[("pajamas", "pyjamas"), ("tire", "tyre"), ("cellphone", "mobile phone")],
    ],
)
def test_true_synonyms_share_the_commoner_as_their_meaning(pair):
    rarer, commoner = pair
    names = clean([rarer], [commoner, commoner])
    assert names["cleaned"].nunique() == 2
    assert set(names["meaning"]) == {names["cleaned"][1]}


@pytest.mark.parametrize(
    "pair",
    [
        *[("dog", "hotdog"), ("bird", "shuttlecock"), ("bike", "motorcycle"), ("bike", "bicycle")],
        *[("dog", "puppy"), ("car", "railcar"), ("sportsman", "sportswoman"), ("idk", "stranger")],
    ],
)
def test_sharing_one_sense_is_no_synonymy(pair):
    names = clean(pair)
    assert names["meaning"].tolist() == names["cleaned"].tolist()
