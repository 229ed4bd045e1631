import type { ComponentType } from "preact";
import type { Detail } from "../../source/protocol";
import { InputTab } from "../input/InputTab";
import type { useLabels } from "../labels";
import { CompactionSummary, ReplacedRecords } from "./compaction";
import { RequestContext } from "./context";
import { MessageOrigin, MessageRendered, MessageSource, MessageSummary } from "./message";
import { Raw } from "./raw";
import { RequestOptions, RequestSummary, RequestTiming, RequestUsage } from "./request";
import { AgentState } from "./state";
import { SystemDiff, SystemPrompt, SystemTools } from "./system";
import { ToolPayload, ToolResult, ToolSchemaTab, ToolSummary, ToolTiming } from "./tool";

export type TabName = keyof ReturnType<typeof useLabels>["tab"];

/** Kinds of entity that share their tabs, and the user's choice among them. */
export type Family = "message" | "input" | "tool" | "request" | "system" | "compaction" | "event";

interface Tab {
  name: TabName;
  Content: ComponentType<{ detail: Detail }>;
  when?(detail: Detail): boolean;
}

const FAMILIES: Record<Detail["kind"], Family> = {
  user: "message",
  context: "message",
  input: "input",
  thinking: "message",
  assistant: "message",
  tool: "tool",
  mcp: "tool",
  subtool: "tool",
  request: "request",
  system: "system",
  compaction: "compaction",
  event: "event",
};

const TABS: Record<Family, Tab[]> = {
  message: [
    { name: "summary", Content: MessageSummary },
    { name: "rendered", Content: MessageRendered },
    { name: "source", Content: MessageSource },
    { name: "origin", Content: MessageOrigin },
    { name: "replaced", Content: ReplacedRecords, when: (detail) => detail.replaced !== null },
  ],
  input: [
    { name: "input", Content: InputTab, when: (detail) => detail.links.request !== null },
    { name: "summary", Content: MessageSummary },
    { name: "origin", Content: MessageOrigin },
  ],
  tool: [
    { name: "summary", Content: ToolSummary },
    { name: "payload", Content: ToolPayload },
    { name: "result", Content: ToolResult },
    { name: "schema", Content: ToolSchemaTab },
    { name: "timing", Content: ToolTiming },
  ],
  request: [
    { name: "summary", Content: RequestSummary },
    { name: "context", Content: RequestContext },
    { name: "input", Content: InputTab },
    { name: "options", Content: RequestOptions },
    { name: "usage", Content: RequestUsage },
    { name: "timing", Content: RequestTiming },
  ],
  system: [
    { name: "prompt", Content: SystemPrompt },
    { name: "tools", Content: SystemTools },
    { name: "diff", Content: SystemDiff },
  ],
  compaction: [
    { name: "summary", Content: CompactionSummary },
    { name: "replaced", Content: ReplacedRecords },
  ],
  event: [],
};

const SHARED_TABS: Tab[] = [
  { name: "state", Content: AgentState, when: (detail) => detail.state !== null },
  { name: "raw", Content: Raw },
];

export function familyOf(detail: Detail): Family {
  return FAMILIES[detail.kind];
}

export function tabsOf(detail: Detail): Tab[] {
  return [...TABS[familyOf(detail)], ...SHARED_TABS].filter((tab) => tab.when?.(detail) ?? true);
}
