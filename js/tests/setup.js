import { MessageChannel } from "node:worker_threads";

// Browsers have it, and happy-dom's window does not.
globalThis.MessageChannel = MessageChannel;
