export default async function issueTriage(context, { issueNumber }) {
  const details = await context.shell(
    `gh issue view ${issueNumber} --json number,title,body,comments`
  );
  const comment = await context.prompt(
    `Summarize triage for issue #${issueNumber}: ${details.stdout}`
  );
  await context.shell(`gh issue comment ${issueNumber} --body-file -`, {
    stdin: comment,
  });
}
