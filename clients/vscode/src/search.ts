import * as vscode from "vscode";

export interface Found<Row> {
  row: Row;
  /** Present if one of the row's buttons was pressed. */
  button?: vscode.QuickInputButton;
}

/** A picker whose rows the server finds, anew at each key. */
export function search<Row extends vscode.QuickPickItem>(
  placeholder: string,
  find: (query: string) => Promise<Row[]>,
): Promise<Found<Row> | undefined> {
  const picker = Object.assign(vscode.window.createQuickPick<Row>(), { placeholder });
  return new Promise<Found<Row> | undefined>((resolve, reject) => {
    const fill = (query: string) => {
      picker.busy = true;
      find(query).then((rows) => {
        if (query !== picker.value) return;
        picker.items = rows.map((row) => ({ ...row, alwaysShow: true }));
        picker.busy = false;
      }, reject);
    };
    picker.onDidChangeValue(fill);
    picker.onDidAccept(() => {
      const [row] = picker.selectedItems;
      if (row) resolve({ row });
    });
    picker.onDidTriggerItemButton(({ item, button }) => resolve({ row: item, button }));
    picker.onDidHide(() => resolve(undefined));
    picker.show();
    fill("");
  }).finally(() => picker.dispose());
}
