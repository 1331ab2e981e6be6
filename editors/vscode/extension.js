// Starts `tuneaudit server` from the selected Python environment. The server does the rest.

const { execFile } = require("node:child_process");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;
let restarting = Promise.resolve();

async function pythonEnvironments() {
  const extension = vscode.extensions.getExtension("ms-python.python");
  return (await extension?.activate())?.environments;
}

// Each command that might be tuneaudit, best first.
async function candidates(folder) {
  // -P keeps the workspace off the import path, so that none of its files is run.
  const inside = (python) => [python, "-P", "-m", "tuneaudit"];
  const configured = vscode.workspace.getConfiguration("tuneaudit").get("interpreter");
  if (configured) return [inside(configured)];
  const environments = await pythonEnvironments();
  const selected = await environments?.resolveEnvironment(
    environments.getActiveEnvironmentPath(folder?.uri),
  );
  const python = selected?.executable.uri?.fsPath;
  return [...(python ? [inside(python)] : []), ["tuneaudit"]];
}

function hasServer([command, ...args], cwd) {
  return new Promise((resolve) =>
    execFile(command, [...args, "server", "--help"], { cwd }, (error) => resolve(!error)),
  );
}

async function start(outputChannel) {
  await client?.stop().catch(() => {});
  client = undefined;
  const folder = vscode.workspace.workspaceFolders?.[0];
  const cwd = folder?.uri.fsPath;
  const commands = await candidates(folder);
  for (const candidate of commands) {
    if (await hasServer(candidate, cwd)) {
      const [command, ...args] = candidate;
      const documentSelector = [
        { scheme: "file", language: "python" },
        { scheme: "untitled", language: "python" },
        { scheme: "file", language: "quarto" },
        { notebook: "*", language: "python" },
      ];
      const server = { command, args: [...args, "server"], options: { cwd } };
      client = new LanguageClient("tuneaudit", server, { documentSelector, outputChannel });
      return client.start();
    }
  }
  const places = commands.map(([command]) => (command === "tuneaudit" ? "on PATH" : `in ${command}`));
  outputChannel.appendLine(`tuneaudit was not found ${places.join(" or ")}.`);
  vscode.window.showWarningMessage(
    "tuneaudit is not installed in the selected Python environment. Install it there, or set " +
      "tuneaudit.interpreter, then run “tuneaudit: Restart server”.",
  );
}

exports.activate = async (context) => {
  if (!vscode.workspace.isTrusted) return;
  const output = vscode.window.createOutputChannel("tuneaudit");
  const restart = () =>
    (restarting = restarting.then(() => start(output)).catch((e) => output.appendLine(`${e}`)));
  context.subscriptions.push(
    output,
    vscode.commands.registerCommand("tuneaudit.restart", restart),
    vscode.workspace.onDidChangeConfiguration(
      (change) => change.affectsConfiguration("tuneaudit") && restart(),
    ),
  );
  const environments = await pythonEnvironments();
  if (environments) context.subscriptions.push(environments.onDidChangeActiveEnvironmentPath(restart));
  await restart();
};

exports.deactivate = () => client?.stop();
