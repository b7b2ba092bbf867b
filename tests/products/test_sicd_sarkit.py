"""SICD projection against sarkit, an independent implementation of SICD Volume 3."""

import io

import numpy as np
import pytest

from tests.products.projecting import distance, scattered, scene_of, to_ground, to_image
from tests.support.sicd_files import COLUMN_SPACING, EVERY_KIND, ROW_SPACING

pytestmark = pytest.mark.filterwarnings("ignore:(read|open)_text is deprecated")

# sarkit stops at a metre of height by default, and its bistatic answers change with the size of the batch.
BISTATIC = {"bistat_delta_gp_gpp": 1e-6, "bistat_maxiter": 50}


def one_at_a_time(sicd, project, *arrays):
    results = (
        [project(*row) for row in zip(*arrays, strict=True)] if sicd.bistatic or sicd.adjusted else [project(*arrays)]
    )
    assert all(success for _, _, success in results)
    return np.vstack([found for found, _, _ in results])


@pytest.mark.parametrize("sicd", EVERY_KIND, ids=str)
def test_both_directions_agree_with_sarkit_to_a_millimetre(cpu_service, sicd):
    import sarkit.sicd as sksicd
    from lxml import etree

    tree, http = etree.parse(io.BytesIO(sicd.xml())), cpu_service.http
    scene, (sample, line, height) = scene_of(http, sicd.xml()), scattered(*sicd.shape, count=12)
    first_pixel = sicd.chip[:2] if sicd.chip else (0, 0)
    metres = sksicd.rowcol_to_xrowycol(tree, np.column_stack([line, sample]) + first_pixel)

    def sarkit_to_ground(metres, height):
        return sksicd.image_to_constant_hae_surface(tree, metres, height, delta_hae_max=1e-5, nlim=20, **BISTATIC)

    def sarkit_to_image(ground):
        return sksicd.scene_to_image(tree, ground, delta_gp_s2i=1e-5, maxiter=50, **BISTATIC)

    # sarkit's monostatic offsets broadcast wrongly over a batch, so those go one at a time too.
    ground = one_at_a_time(sicd, sarkit_to_ground, metres, height)
    assert distance(to_ground(http, scene, sample, line, height), ground) < 1e-3

    expected = sksicd.xrowycol_to_rowcol(tree, one_at_a_time(sicd, sarkit_to_image, ground)) - first_pixel
    found = to_image(http, scene, ground)
    errors = (np.column_stack([found["line"], found["sample"]]) - expected) * [ROW_SPACING, COLUMN_SPACING]
    assert distance(errors, 0) < 1e-3
