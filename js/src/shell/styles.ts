import base from "../common/base.css";
import theme from "../common/theme.css";
import inspector from "../inspector/inspector.css";
import ledger from "../ledger/ledger.css";
import row from "../ledger/row.css";
import overview from "../overview/overview.css";
import sharing from "./sharing.css";
import shell from "./shell.css";

export const styles = [theme, base, shell, sharing, overview, ledger, row, inspector].join("\n");
