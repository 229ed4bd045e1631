import type { Frame, Passage } from "../source/protocol";
import { PassageView } from "./PassageView";
import { ReaderContext, useViewOf } from "./reader";

const NO_ACTIONS = {
  ...{ open() {}, extend() {}, select() {}, reveal() {}, showHit() {}, cross() {}, unfoldInherited() {} },
  read: async () => "",
};

/** Every passage, with every fold open. */
export function PrintedConversation({ frame, passages }: { frame: Frame; passages: Passage[] }) {
  return (
    <ReaderContext.Provider
      value={{ ...useViewOf(frame), ...NO_ACTIONS, selected: null, isOpen: () => true }}
    >
      {passages.map((passage, index) => (
        <PassageView
          key={passage.row.key}
          passage={passage}
          previous={passages[index - 1]}
          position={index + 1}
          total={passages.length}
        />
      ))}
    </ReaderContext.Provider>
  );
}
