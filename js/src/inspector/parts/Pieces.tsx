import { Icon } from "../../common/Icon";
import { Marked } from "../../common/Marked";
import type { ListItem, Piece } from "../../source/protocol";
import { useEntity } from "../entity";
import { CodeView } from "../payload/CodeView";
import { DiffView } from "../payload/DiffView";
import { Payload } from "../payload/Payload";
import { Paged } from "./Paged";
import { usePieceLabels } from "./pieceLabels";
import { Section } from "./Section";

/** A part of what a call is about, in the form that suits it. */
export function PieceView({ piece, isUndone }: { piece: Piece; isUndone: boolean }) {
  const labels = usePieceLabels();
  const { query } = useEntity();
  const { role, text, label, language, first_line, items } = piece;
  const said = text && <Marked text={text.text} query={query} />;
  switch (role) {
    case "command":
      return (
        <Payload
          title={labels.command}
          note={label}
          text={text}
          brief
          as={(whole) => <CodeView text={whole} path={language} first={null} />}
        />
      );
    case "code":
      return (
        <Payload
          title={label ?? ""}
          isPath
          text={text}
          brief="tall"
          as={(whole) => <CodeView text={whole} path={language} first={first_line} />}
        />
      );
    case "diff":
      return text ? (
        <Payload
          note={isUndone ? labels.notApplied : null}
          title={label ?? ""}
          isPath
          text={text}
          brief="tall"
          as={(whole) => <DiffView hunks={whole} path={language} />}
        />
      ) : (
        <Section title={label ?? ""} isPath>
          <span class="inspector-absent">{labels.noLines}</span>
        </Section>
      );
    case "task":
      return <Payload title={labels.task} note={label} text={text} as="markdown" brief />;
    case "plan":
    case "report":
      return <Payload title={labels[role]} text={text} as="markdown" brief="tall" />;
    case "answer":
    case "feedback":
      return (
        <Payload
          title={labels[role]}
          text={text}
          as={(whole) => (
            <p class="inspector-words">
              <Marked text={whole} query={query} />
            </p>
          )}
        />
      );
    case "checklist":
    case "question":
      return (
        <Section title={role === "checklist" ? labels.plan : labels.question} note={label}>
          {said && <p class="inspector-question">{said}</p>}
          {items.length > 0 && (
            <ul class="inspector-items" data-role={role}>
              <Paged items={items}>{(item) => <Item item={item} isOption={role === "question"} />}</Paged>
            </ul>
          )}
        </Section>
      );
    default:
      return <Payload title={labels.output} text={text} as="data" brief="tall" />;
  }
}

function Item({ item: { text, state, note }, isOption }: { item: ListItem; isOption: boolean }) {
  const labels = usePieceLabels();
  const { query } = useEntity();
  const name = isOption ? (state === "done" ? labels.chosen : labels.notChosen) : labels.state[state];
  return (
    <li data-state={state}>
      <span class="inspector-box" role="img" aria-label={name} title={name}>
        {state === "done" && <Icon name="check" />}
        {state === "dropped" && <Icon name="close" />}
      </span>
      <span>
        <Marked text={text} query={query} />
        {note && (
          <small>
            <Marked text={note} query={query} />
          </small>
        )}
      </span>
    </li>
  );
}
