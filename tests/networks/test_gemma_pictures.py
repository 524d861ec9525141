import numpy as np
import pytest
import torch
import transformers
from support.collections import pictures

from vidgenre.model.recipes import read_recipe
from vidgenre.networks import Runtime
from vidgenre.networks.gemma_pictures import COLUMNS, ROWS


@pytest.mark.slow
@torch.inference_mode()
def test_a_picture_is_embedded_as_by_transformers():
    gemma = read_recipe("best").setup.networks.sentences
    frame = np.tile(pictures("red", 0)[0], (5, 6, 1))[: ROWS * 16, : COLUMNS * 16]
    model = transformers.AutoModel.from_pretrained(
        gemma.name, revision=gemma.revision, dtype=torch.float32, audio_config=None
    )
    patches = torch.tensor(frame / 255).float().view(ROWS, 16, COLUMNS, 16, 3).transpose(1, 2)
    places = torch.cartesian_prod(torch.arange(ROWS), torch.arange(COLUMNS)).flip(1)
    config, before = model.config, Runtime().sentences(gemma).prompt_tokens()
    picture = [config.boi_token_id, *[config.image_token_id] * (len(places) // 9)]
    theirs = model(
        torch.tensor([[*before, *picture, config.eoi_token_id, 1]]),
        pixel_values=patches.reshape(1, len(places), -1),
        image_position_ids=places[None],
    ).last_hidden_state.mean(1)
    ours = torch.tensor(Runtime().pictures(gemma).embed([frame]))
    assert torch.cosine_similarity(ours, theirs) > 0.99
