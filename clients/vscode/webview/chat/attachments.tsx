import type { JSX } from 'preact';
import { LIMITS } from '../../../../server/core/limits.ts';
import type { AttachedFile, WindowState } from '../../shared/messages.ts';
import { act } from '../bridge.ts';
import { Icon, IconButton } from '../components/controls.tsx';
import { baseName } from '../format.ts';
import type { ChangeDraft, Draft } from './use-draft.ts';

export function addFiles(change: ChangeDraft, added: readonly AttachedFile[]): void {
  change(({ files }) => ({
    files: [...new Map([...files, ...added].map((file) => [file.uri, file])).values()],
  }));
}

/** Takes the images of a paste or a drop, and files dragged from the Explorer. False when it held neither. */
export function takeTransfer(change: ChangeDraft, transfer: DataTransfer | null, isDrop: boolean): boolean {
  const images = [...(transfer?.files ?? [])].filter(({ type }) => type.startsWith('image/'));
  for (const image of images) {
    if (image.size > LIMITS.imageBytes.value) {
      act('showError', `${image.name} is larger than ${LIMITS.imageBytes.value / 2 ** 20} MiB.`);
      continue;
    }
    const reader = new FileReader();
    reader.onload = () =>
      change((draft) => ({ images: [...draft.images, { name: image.name, data: reader.result as string }] }));
    reader.readAsDataURL(image);
  }
  if (images.length > 0 || !isDrop) return images.length > 0;
  // In a remote window the Explorer names files by their remote scheme, and the server by their path.
  const uris = (transfer?.getData('text/uri-list') ?? '')
    .split(/\r?\n/)
    .map((uri) => uri.replace(/^vscode-remote:\/\/[^/]*/, 'file://'))
    .filter((uri) => uri.startsWith('file:'));
  addFiles(
    change,
    uris.map((uri) => ({ uri, name: decodeURIComponent(baseName(uri)) })),
  );
  return uris.length > 0;
}

export function Attachments({
  draft,
  change,
  editor,
}: {
  draft: Draft;
  change: ChangeDraft;
  editor: WindowState['editor'];
}): JSX.Element {
  const { files, images } = draft;
  const isOff = editor?.uri === draft.withoutUri;
  return (
    <div class="chips">
      {editor && (
        <button
          type="button"
          class={isOff ? 'chip off' : 'chip'}
          aria-pressed={!isOff}
          title={
            isOff
              ? 'Left out. Click to send it.'
              : 'The file in view goes with the message. Click to leave it out.'
          }
          onClick={() => change({ withoutUri: isOff ? undefined : editor.uri })}
        >
          <Icon name={isOff ? 'eye-closed' : 'eye'} />
          <span class="ellipsis">{labelOf(editor)}</span>
        </button>
      )}
      {files.map((file) => (
        <span key={file.uri} class="chip">
          <Icon name="file" />
          <span class="ellipsis">{file.name}</span>
          <IconButton
            icon="close"
            label={`Remove ${file.name}`}
            onClick={() => change({ files: files.filter((other) => other !== file) })}
          />
        </span>
      ))}
      {images.map((image, index) => (
        <span key={index} class="chip">
          <img alt="" src={image.data} />
          <span class="ellipsis">{image.name}</span>
          <IconButton
            icon="close"
            label={`Remove ${image.name}`}
            onClick={() => change({ images: images.toSpliced(index, 1) })}
          />
        </span>
      ))}
    </div>
  );
}

function labelOf({ name, selection }: NonNullable<WindowState['editor']>): string {
  if (!selection) return name;
  const { start, end } = selection;
  const last = end.character === 0 ? end.line : end.line + 1;
  return `${name}:${start.line + 1}${last > start.line + 1 ? `-${last}` : ''}`;
}
