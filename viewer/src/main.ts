// Puts the page together, once there is something to show.
import { isConnected } from "./api/client";
import { el, fill } from "./base/dom";
import { watch } from "./base/signal";
import { listenToKeys, shortcuts } from "./keyboard";
import { banner, toast } from "./panels/alerts";
import { drawer, splitter } from "./panels/drawer";
import { EventsTab } from "./panels/events";
import { openHelp, type Shortcuts } from "./panels/help";
import { Timeline } from "./panels/timeline";
import { goToBox, topBar } from "./panels/top_bar";
import { followLanes } from "./state/lanes";
import { linkSelection } from "./state/selection";
import { followStatus, status } from "./state/trace";
import { busyNotice, notice } from "./widgets/notice";

const main = el("main");
const goTo = goToBox();
const showHelp = () => openHelp(keys ?? {});
let keys: Shortcuts | undefined;

function openWorkspace(): Shortcuts {
  const [timeline, events] = [new Timeline(), new EventsTab()];
  fill(main, timeline.element, splitter(), drawer(events));
  followLanes();
  linkSelection();
  const table = shortcuts({ timeline, events, goTo, openHelp: showHelp });
  listenToKeys(table);
  return table;
}

watch([status, isConnected], () => {
  if (keys) return;
  if (status.value?.rows) keys = openWorkspace();
  else if (status.value?.complete)
    fill(
      main,
      notice(
        "There are no events.",
        "The traces have none, or the options left none. tracelathe info says what they hold.",
      ),
    );
  else fill(main, isConnected.value && busyNotice("Opening the traces…"));
  goTo.disabled = !keys;
});
document.body.append(topBar(goTo, showHelp), banner(), main, toast());
void followStatus();
