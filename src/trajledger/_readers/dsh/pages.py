"""What the separately parsed pages of one stream tell each other."""

from dataclasses import dataclass, field

from msgspec.structs import replace

from .prompts import InForce


@dataclass
class Pages:
    # Everything up to this position is copied history.
    seed_end: int = -1
    # The setup at the end of each page, by the position where the next page starts.
    in_force_at: dict[int, InForce] = field(default_factory=dict)

    def completed(self, in_force: InForce) -> InForce:
        """Fill in what a page did not see from the loaded pages before it."""
        while in_force.page in self.in_force_at:
            earlier = self.in_force_at[in_force.page]
            prompt = in_force if in_force.system_touched else earlier
            in_force = replace(
                prompt,
                page=earlier.page,
                header=earlier.header if in_force.header is None else in_force.header,
                context=earlier.context if in_force.context is None else in_force.context,
            )
        return in_force
