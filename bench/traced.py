"""The one step of the sweep that has no file in examples/."""

from typing import Any

import numpy as np

import sluice
from sluice import Tracer, nn


def mixed_embedding(
    table: Tracer, master: Tracer, m: Tracer, v: Tracer, head: Tracer, ids: Tracer, labels: Tracer
) -> Any:
    logits = nn.embedding_bag(table, ids).astype(np.float32) @ head
    loss = np.mean(np.maximum(logits, 0) - logits * labels + np.log1p(np.exp(-abs(logits))))
    residual = (nn.sigmoid(logits) - labels) / labels.shape[0]
    gradient = nn.embedding_bag_grad((residual[:, None] * head).astype(table.dtype), ids, table)
    scale = np.minimum(1 / np.linalg.norm(gradient.values.astype(np.float32)), 1)
    sluice.optim.adamw(table, gradient, m, v, scale=scale, eta=1e-3, decay=0.01, master=master)
    return loss
