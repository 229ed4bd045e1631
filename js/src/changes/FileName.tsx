import { Icon } from "../common/Icon";
import { Counts } from "./Counts";
import type { File } from "./files";
import { useChangesLabels } from "./labels";
import type { Node } from "./tree";

const ICONS = {
  create: "created",
  modify: "file",
  write: "file",
  delete: "deleted",
  read: "eye",
} as const;

function Mark({ file: { kind } }: { file: File }) {
  return (
    <span class="changes-mark" data-kind={kind} role="img" aria-label={useChangesLabels().kind[kind]}>
      <Icon name={ICONS[kind]} />
    </span>
  );
}

/** What a row of the tree shows. A long name loses its start if it is a folder's, and else its middle. */
export function NodeName({ node }: { node: Node }) {
  const { file, name } = node;
  const cut = file ? name.search(/.{0,8}$/su) : name.lastIndexOf("/") + 1;
  return (
    <>
      {file ? <Mark file={file} /> : <Icon name="down" />}
      <span class="changes-name" data-kind={file?.kind ?? "folder"}>
        <span>{name.slice(0, cut)}</span>
        <span>{name.slice(cut)}</span>
      </span>
      <Counts of={node} />
    </>
  );
}

/** What stands above a file's diffs. */
export function FileName({ file }: { file: File }) {
  const labels = useChangesLabels();
  const { path, kind, touches } = file;
  const cut = path.lastIndexOf("/") + 1;
  return (
    <>
      <h2 class="changes-name mono" title={path}>
        <span>{path.slice(0, cut)}</span>
        <span>{path.slice(cut)}</span>
      </h2>
      {kind !== "modify" && (
        <span class="changes-kind" data-kind={kind} title={kind === "write" ? labels.written : undefined}>
          {labels.kind[kind]}
        </span>
      )}
      <Counts of={file} />
      <span class="changes-times muted">{labels[kind === "read" ? "reads" : "edits"](touches.length)}</span>
    </>
  );
}
