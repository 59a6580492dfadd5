const KIB = 1024;
const MIB = 1024 * KIB;

/** Every size limit, with what it bounds. `docs/limits.md` is generated from this table. */
export const LIMITS = {
  fileBytes: { value: 16 * MIB, bounds: 'Bytes in a file that is read or edited' },
  listedFiles: { value: 500_000, bounds: 'Files that are listed in one workspace' },
  selectionChars: { value: 100_000, bounds: 'Characters in a selection that is rewritten or explained' },
  reviewChars: { value: 400_000, bounds: 'Characters of code in one review' },
  gitOutputChars: { value: 4 * MIB, bounds: "Characters of git's output, and of the uncommitted diff" },
  settingsFileBytes: { value: MIB, bounds: 'Bytes in a settings file' },
  jsonNesting: { value: 64, bounds: 'Levels of nesting in a settings file or a workflow' },
  protocolMessageBytes: {
    value: 64 * MIB,
    bounds: 'Bytes in one message from the editor, images and documents included',
  },
  messageChars: { value: MIB, bounds: 'Characters in a chat message' },
  transcriptChars: {
    value: 200_000,
    bounds: 'Characters of a session on a chat page or in Neovim; older messages are left out',
  },
  attachmentChars: { value: 100_000, bounds: 'Characters of one attachment; the head and the tail are kept' },
  attachmentsChars: { value: 400_000, bounds: "Characters of all of a message's attachments" },
  openFileChars: { value: 24_000, bounds: 'Characters of the open file that go with a message unasked' },
  rulesChars: { value: 40_000, bounds: 'Characters of one rules file, such as `AGENTS.md`' },
  imageBytes: { value: 10 * MIB, bounds: 'Bytes in an attached image' },
  imagesPerMessage: { value: 10, bounds: 'Images in a chat message' },
  sessionBytes: { value: 480 * MIB, bounds: "Bytes in a session's log; a longer session takes no new turn" },
  replySeconds: { value: 3600, bounds: "Seconds that a provider's response may take in all" },
  replyBytes: { value: 64 * MIB, bounds: "Bytes in a provider's response" },
  listingBytes: { value: 8 * MIB, bounds: 'Bytes in a list of models, model files or releases' },
  serverLogBytes: {
    value: 8 * MIB,
    bounds: "Bytes in the local model server's log; later output is dropped",
  },
  toolOutputChars: { value: 30_000, bounds: 'Characters of one tool result; the head and the tail are kept' },
  commandSeconds: { value: 3600, bounds: 'Seconds that an agent may give one command' },
  pageBytes: { value: 2 * MIB, bounds: 'Bytes of a web page that are read' },
  fetchSeconds: { value: 30, bounds: 'Seconds for one `web_fetch`, redirects included' },
  searchMatches: { value: 200, bounds: 'Matches shown for one search' },
  delegationDepth: { value: 2, bounds: 'Levels of agents below the main one' },
  workflowNodes: { value: 100, bounds: 'Nodes in a workflow, and roles in an `@orchestrate` chain' },
  handoverChars: {
    value: 60_000,
    bounds: "Characters of one node's output or diff that another node is given",
  },
  snapshotBytes: {
    value: 4096 * MIB,
    bounds: "Bytes of a project's files that a workflow takes into its base",
  },
  patchBytes: { value: 256 * MIB, bounds: "Bytes in the files that a workflow's patch changes" },
  runnerLineBytes: {
    value: 16 * MIB,
    bounds: 'Bytes in one event from an agent CLI; a longer one is passed over',
  },
  checkpointBytes: {
    value: 1024 * MIB,
    bounds: 'Bytes of a workspace that are copied so that commands can be undone',
  },
  predictionBytes: { value: MIB, bounds: "Bytes in a request for Zed's edit predictions" },
  mcpMessageBytes: { value: 10 * MIB, bounds: 'Bytes in one message from an MCP server' },
} as const;

export function formatBytes(bytes: number): string {
  if (bytes < KIB) return `${bytes} B`;
  if (bytes < MIB) return `${Math.round(bytes / KIB)} KiB`;
  if (bytes < KIB * MIB) return `${Math.round(bytes / MIB)} MiB`;
  return `${(bytes / (KIB * MIB)).toFixed(1)} GiB`;
}
