"""Time `model=retain` against PyHealth's RETAIN and a dense one, to the same validation loss.

    python benchmarks/retain.py [--rows N]

Each trains until its validation loss stops falling. The loss to reach is the worse of the two
bests, plus 1%, and each is timed to the end of the first epoch that reaches it. The peers get their
inputs ready scaled. Imports and loading are not timed.
"""

import sys
from functools import cache

from contest import inputs, ours, timed
from harness import PEERS, Cost, Goal, Rival, peer_python, show

MODEL = "model=retain", "device=cpu"
SLACK = 1.01  # or the time would hang on the noise of a flat curve


def epochs_to(target: float, losses: list[float]) -> int:
    return next(epoch for epoch, loss in enumerate(losses, 1) if loss <= target)


with inputs(__doc__, rows=20_000) as (folder, shape):
    whole, found = ours("fit", folder, *MODEL)
    own = found["validation_loss"]

    @cache
    def cost_of(epochs: int) -> Cost:
        return ours("fit", folder, *MODEL, f"model.epochs={epochs}")[0]

    for name, python, script, goal in [
        ("dense PyTorch", sys.executable, "dense_retain.py", 2),
        ("PyHealth", peer_python("pyhealth"), "pyhealth_retain.py", 5),
    ]:
        if python is None:
            show(f"RETAIN, {shape}", whole, [Rival(name, None)])
            continue
        theirs, curve = timed(python, PEERS / script, folder)
        losses, clock, processor = zip(*curve["epochs"], strict=True)
        target = SLACK * max(min(own), min(losses))
        epoch, own_epoch = epochs_to(target, losses), epochs_to(target, own)
        theirs = theirs._replace(seconds=clock[epoch - 1], cpu_seconds=processor[epoch - 1])
        check = f"{epoch} epochs, ours {own_epoch}; best {min(losses):.4f}, ours {min(own):.4f}"
        rival = Rival(name, theirs, Goal(goal), check, min(own) <= SLACK * min(losses))
        show(f"RETAIN to a validation loss of {target:.4f}, {shape}", cost_of(own_epoch), [rival])
