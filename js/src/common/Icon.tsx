const PATHS = {
  close: "M4 4l8 8M12 4l-8 8",
  down: "M4 6l4 4 4-4",
  up: "M4 10l4-4 4 4",
  right: "M6 4l4 4-4 4",
  left: "M10 4l-4 4 4 4",
  beside: "M2.5 3h11v10h-11zM8 3v10",
  branch: "M1.5 11.5h13M3.5 11.5c4 0 3-7 7-7h4",
  created: "M2.5 2.5h11v11h-11zM8 5.5v5M5.5 8h5",
  file: "M3.5 2h6l3 3v9h-9zM9.5 2v3h3",
  deleted: "M2.5 2.5h11v11h-11zM5.5 8h5",
  eye: "M1.5 8c3.3-6 9.7-6 13 0-3.3 6-9.7 6-13 0zM9.7 8a1.7 1.7 0 1 1-3.4 0 1.7 1.7 0 0 1 3.4 0z",
  search: "M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0zM10.3 10.3L14 14",
  ledger: "M2.5 4h1.5M6.5 4h7M2.5 8h1.5M6.5 8h7M2.5 12h1.5M6.5 12h7",
  conversation: "M2.5 3h11v8h-6l-3 2.5V11h-2z",
  changes: "M8 2.5v7M4.5 6h7M4.5 13h7",
  foldCalls: "M2.5 3h11M7 9.5l3-3 3 3M6.5 13h7",
  regex: "M10.5 2.5v7M7.5 4.3l6 3.4M13.5 4.3l-6 3.4M3 11.8h1v1H3z",
  copy: "M6 6h7.5v7.5H6zM10 6V2.5H2.5V10H6",
  check: "M3 8.5l3.2 3.2L13 4.8",
  refresh: "M13 8a5 5 0 1 1-1.6-3.7L13 5.8M13 2.5v3.3H9.7",
  filter: "M2.5 4h11M4.5 8h7M6.5 12h3",
  fold: "M5 2.5l3 3 3-3M5 13.5l3-3 3 3M3 8h10",
  fork: "M4.5 2v8.5M6.3 12.3a1.8 1.8 0 1 1-3.6 0 1.8 1.8 0 0 1 3.6 0zM13.3 4a1.8 1.8 0 1 1-3.6 0 1.8 1.8 0 0 1 3.6 0zM11.5 5.8c0 4-2 6-5.2 6.5",
  image: "M2.5 3h11v10h-11zM2.5 11l3.5-3.5 3 3 2-2 2.5 2.5",
  warning: "M8 2.5l6 11H2zM8 7v3M8 11.8v.2",
  download: "M8 2.5v7.5M5 7.2l3 3 3-3M2.5 10.5v3h11v-3",
  shield: "M8 2l5 1.8v4c0 3-2 5.2-5 6.2-3-1-5-3.2-5-6.2v-4z",
  steps: "M2 13.5V10h3V7h3V3.5h3V10h3v3.5z",
  pause: "M6 4v8M10 4v8",
  tag: "M2.2 2.2h5.6l6 6-5.6 5.6-6-6zM5.3 5.3h.1",
  flag: "M3.5 14V2.5M3.5 3h9l-2 3.2 2 3.3h-9",
  end: "M8 3v9M4 8.5l4 4 4-4",
} as const;

export function Icon({ name }: { name: keyof typeof PATHS }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
