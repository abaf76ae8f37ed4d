import numpy as np
import pytest
from numpy.testing import assert_allclose

from arcwise.errors import InputError
from arcwise.geometry import poincare

torch = pytest.importorskip("torch")
nn = pytest.importorskip("arcwise.nn")

KINSHIP = poincare.taxonomy_distance(["tits", "tits", "crows"])


@pytest.mark.parametrize("taxonomy", [None, KINSHIP])
def test_the_mlr_learns_by_plain_gradient_descent(rng, taxonomy):
    torch.manual_seed(0)
    labels = torch.arange(60) % 3
    points = poincare.exp0(torch.tensor(0.1 * rng.normal(size=(60, 3))) - torch.eye(3)[labels], 2)
    head = nn.HyperbolicMLR(3, 3, 2, taxonomy=taxonomy)
    for _ in range(60):
        loss = torch.nn.functional.cross_entropy(head(points), labels)
        with torch.no_grad():
            for parameter, gradient in zip(
                head.parameters(), torch.autograd.grad(loss, [*head.parameters()])
            ):
                parameter -= 0.3 * gradient
    assert torch.equal(head(points).argmax(dim=1), labels)
    assert head(points.reshape(4, 15, 3)).shape == (4, 15, 3)


def test_prototypes_start_at_the_taxonomys_embedding():
    head = nn.HyperbolicMLR(4, 3, 2, taxonomy=KINSHIP)
    assert_allclose(head.prototypes.detach(), poincare.taxonomy_embedding(KINSHIP, 4, 2), atol=1e-6)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16], ids=str)
def test_the_bias_steers_attention_to_relatives(dtype):
    points = poincare.taxonomy_embedding(KINSHIP)
    bias = nn.HyperbolicAttentionBias(points, beta=2).to(dtype)(torch.tensor([[0, 1, 2, -1], [2, 2, 0, 1]]))
    assert_allclose(bias[0], np.pad(-2 * poincare.pairwise(points), (0, 1)), atol=0.01)
    blank, values = torch.zeros(2, 4, 4, dtype=dtype), torch.eye(4, dtype=dtype).expand(2, 4, 4)
    attention = torch.nn.functional.scaled_dot_product_attention(blank, blank, values, attn_mask=bias)
    assert attention[0, 0, 0] > attention[0, 0, 1] > attention[0, 0, 2]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nn.HyperbolicMLR(0, 3), "dim must be"),
        (lambda: nn.HyperbolicMLR(4, 4, taxonomy=KINSHIP), "taxonomy has 3 classes"),
        (lambda: nn.HyperbolicMLR(2, 3)(torch.ones(2)), "x must lie inside.*exp0"),
        (lambda: nn.HyperbolicAttentionBias([[2.0]]), "embeddings.*inside"),
        (lambda: nn.HyperbolicAttentionBias([[0.5]])(torch.tensor([1])), "tokens must be integers below 1"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
