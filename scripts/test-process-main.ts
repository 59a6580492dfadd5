// Loads each test file that test-process.ts names. A file is over when it has left nothing to wait for.
process.on('message', (file: string) => {
  process.channel?.unref();
  process.once('beforeExit', () => {
    process.channel?.ref();
    process.stdout.write(`\n#note ${JSON.stringify({ exitCode: process.exitCode ?? 0 })}\n`);
  });
  void import(file);
});
process.on('disconnect', () => process.exit());
