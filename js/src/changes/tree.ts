/** Files in their folders, as the rows of a tree. */

import { type File, type Sums, sumOf } from "./files";

export interface Node extends Sums {
  /** Its path. A folder's ends with a slash. */
  id: string;
  /** Of folders that hold only each other, all their names. */
  name: string;
  /** Null for a folder. */
  file: File | null;
  children: Node[];
}

export interface TreeRow {
  node: Node;
  depth: number;
  /** Among its siblings, from 1. */
  place: number;
  siblings: number;
}

interface Folder {
  folders: Map<string, Folder>;
  files: [name: string, file: File][];
}

const OUTSIDE = /^([/~]|[A-Za-z]:\/|\.\.\/)/;
const { compare } = new Intl.Collator("en", { numeric: true });
// So that a.py comes before a_test.py.
const sortName = ({ name }: Node) => name.replaceAll(".", " ");

/** Folders come before files, and what lies outside the working folder comes last. */
export function treeOf(files: File[]): Node[] {
  const root: Folder = { folders: new Map(), files: [] };
  for (const file of files) {
    const names = file.path.split("/");
    const name = names.pop() as string;
    let folder = root;
    for (const each of names) {
      if (!folder.folders.has(each)) folder.folders.set(each, { folders: new Map(), files: [] });
      folder = folder.folders.get(each) as Folder;
    }
    folder.files.push([name, file]);
  }
  return nodesIn(root, "").sort((a, b) => Number(OUTSIDE.test(a.id)) - Number(OUTSIDE.test(b.id)));
}

function nodesIn({ folders, files }: Folder, above: string): Node[] {
  const inner = [...folders].map(([name, folder]): Node => {
    while (folder.folders.size === 1 && !folder.files.length) {
      const [next, only] = [...folder.folders][0] as [string, Folder];
      [name, folder] = [`${name}/${next}`, only];
    }
    const id = `${above}${name}/`;
    const children = nodesIn(folder, id);
    return { id, name: name || "/", file: null, children, ...sumOf(children) };
  });
  const own = files.map(
    ([name, file]): Node => ({ id: file.path, name, file, children: [], ...sumOf([file]) }),
  );
  return [inner, own].flatMap((nodes) => nodes.sort((a, b) => compare(sortName(a), sortName(b))));
}

export function rowsOf(tree: Node[], folded: ReadonlySet<string> = new Set()): TreeRow[] {
  const rows: TreeRow[] = [];
  function add(nodes: Node[], depth: number): void {
    for (const [index, node] of nodes.entries()) {
      rows.push({ node, depth, place: index + 1, siblings: nodes.length });
      if (!folded.has(node.id)) add(node.children, depth + 1);
    }
  }
  add(tree, 0);
  return rows;
}

/** In the tree's order. */
export function filesIn(tree: Node[]): File[] {
  return rowsOf(tree).flatMap(({ node }) => node.file ?? []);
}
