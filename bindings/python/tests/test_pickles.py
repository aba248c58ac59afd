"""What users have stored must load in every release, so these bytes never change."""

import pickle

import pytest

import offhand as oh

CPU = b"coffhand\nDevice\n(Vcpu\ntR"
ARRAY = (
    b"coffhand._host\nunpack\n(I%d\ncnumpy\narray\n((I16320\nI49152\ntVuint16\ntR"
    b"coffhand._dtypes\nas_dtype\n(Vbfloat16\ntR%btR."
)
# Of seed 7, after two arrays.
GENERATOR = b"\x80\x02coffhand.random\nGenerator\n)\x81(K%cK\x07NK\x02tb."


@pytest.mark.parametrize(("stored", "device"), [(CPU, "cpu"), (b"N", None)])
def test_an_array_of_version_1(stored, device):
    a = pickle.loads(ARRAY % (1, stored))
    assert (a.tolist(), a.dtype, a.device) == ([1.5, -2], oh.bfloat16, device or oh.default_device())


def test_a_generator_of_version_1():
    third = oh.random.bits(7, oh.arange(4), 2)
    assert pickle.loads(GENERATOR % 1).bits(4).tolist() == third.tolist()


@pytest.mark.parametrize("stored", [ARRAY % (2, CPU), GENERATOR % 2])
def test_a_later_version_is_named(stored):
    with pytest.raises(ValueError, match=r"format version 2.*upgrade"):
        pickle.loads(stored)


@pytest.mark.parametrize("name", ["Generator", "RandomState", "PCG64", "SeedSequence"])
def test_a_pickle_of_random_state_names_no_private_module(name):
    assert b"offhand.random._" not in pickle.dumps(getattr(oh.random, name)(1))
