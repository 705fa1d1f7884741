// Slack's own Socket Mode client, to show that the stand-in at the given address speaks its protocol.
import { SocketModeClient } from "@slack/socket-mode";

const client = new SocketModeClient({ appToken: "xapp-test", clientOptions: { slackApiUrl: process.argv[2] } });
client.on("slash_commands", ({ body, ack }) => ack({ text: `${body.user_id} said ${body.text}` }));
await client.start();
