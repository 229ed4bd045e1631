import changes from "../changes/changes.css";
import base from "../common/base.css";
import sources from "../common/sources.css";
import theme from "../common/theme.css";
import conversation from "../conversation/conversation.css";
import input from "../inspector/input/input.css";
import inspector from "../inspector/inspector.css";
import parts from "../inspector/parts/parts.css";
import pieces from "../inspector/parts/pieces.css";
import listing from "../inspector/payload/listing.css";
import payload from "../inspector/payload/payload.css";
import branch from "../ledger/branch.css";
import ledger from "../ledger/ledger.css";
import row from "../ledger/row.css";
import notes from "../notes/notes.css";
import overview from "../overview/overview.css";
import exportMenu from "./export.css";
import findings from "./findings/findings.css";
import paper from "./paper.css";
import phone from "./phone.css";
import report from "./report.css";
import shell from "./shell.css";
import toolbar from "./toolbar.css";

export const styles = [
  theme,
  base,
  sources,
  shell,
  toolbar,
  report,
  exportMenu,
  findings,
  overview,
  ledger,
  row,
  branch,
  inspector,
  parts,
  pieces,
  payload,
  listing,
  input,
  changes,
  conversation,
  notes,
  phone,
  paper,
].join("\n");
