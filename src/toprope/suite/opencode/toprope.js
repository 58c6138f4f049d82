// Connects OpenCode to `toprope hook`, which makes every decision.
export const Toprope = async ({ $, directory }) => {
	const said = {};
	return {
		"experimental.chat.system.transform": async ({ sessionID }, { system }) => {
			said[sessionID] ??= await $`toprope hook start`.cwd(directory).nothrow().text();
			if (said[sessionID]) system.push(said[sessionID]);
		},
	};
};
