import { Icon } from "../common/Icon";
import { useFindingLabels } from "../shell/findings/labels";
import { useLabels } from "./labels";
import type { Change, Column, Frame } from "./protocol";

const TEXTS: Column[] = ["title", "project", "branch", "task"];

export function Heading({ frame, onChange }: { frame: Frame; onChange(change: Change): void }) {
  const labels = useLabels();
  const { saves } = useFindingLabels();
  const { tab, sort, descending } = frame.controls;
  const ofCauses = {
    title: labels.cause,
    sessions: labels.sessions,
    ...(frame.cause_columns.includes("duration_ms") && { duration_ms: labels.time }),
    ...(frame.cause_columns.includes("cost_usd") && { cost_usd: labels.column.cost_usd, saving: saves }),
  };
  return (
    <div class="sessions-heading" role="row" aria-rowindex={1}>
      {tab === "findings"
        ? Object.entries(ofCauses).map(([column, name]) => (
            <div key={column} role="columnheader" data-column={column}>
              {name}
            </div>
          ))
        : [
            <div key="tick" role="columnheader" data-column="tick">
              <span>{labels.compare}</span>
            </div>,
            ...frame.columns.map((column) => (
              <div
                key={column}
                role="columnheader"
                data-column={column}
                aria-sort={column !== sort ? undefined : descending ? "descending" : "ascending"}
              >
                <button
                  type="button"
                  onClick={() =>
                    onChange({
                      sort: column,
                      descending: column === sort ? !descending : !TEXTS.includes(column),
                    })
                  }
                >
                  {labels.column[column]}
                  {column === sort && <Icon name={descending ? "down" : "up"} />}
                </button>
              </div>
            )),
            frame.has_pairs && (
              <div key="pair" role="columnheader" data-column="pair">
                <span>{labels.beside}</span>
              </div>
            ),
          ]}
    </div>
  );
}
