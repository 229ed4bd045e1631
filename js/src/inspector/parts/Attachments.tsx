import { useState } from "preact/hooks";
import { useCommonLabels } from "../../common/labels";
import type { Detail, Image } from "../../source/protocol";
import { useEntity } from "../entity";
import { useLabels } from "../labels";
import { Payload } from "../payload/Payload";
import { useLatestAnswer } from "../useLatestAnswer";
import { CallError } from "./Notices";
import { Paged } from "./Paged";
import { Section } from "./Section";

/** What an entity holds besides text: pictures, and content of no known structure. */
export function Attachments({ detail }: { detail: Detail }) {
  const labels = useLabels();
  return (
    <>
      {detail.images.length > 0 && (
        <Section title={labels.images}>
          <Paged items={detail.images}>
            {(image, index) => <Picture key={`${index} ${image.id}`} image={image} />}
          </Paged>
        </Section>
      )}
      {detail.other && <Payload title={labels.other} text={detail.other} as="data" brief />}
    </>
  );
}

export function Picture({ image }: { image: Image }) {
  const labels = useLabels();
  const common = useCommonLabels();
  const { source, key, fetched } = useEntity();
  const { id, name, media_type, width, height } = image;
  const [broken, setBroken] = useState(false);
  const url = fetched.images.get(id);

  async function load() {
    const found = await source.call("image", { key, id });
    if (found?.startsWith("data:image/")) fetched.images.set(id, found);
  }

  const { answer, error, retry } = useLatestAnswer(url ? null : { subject: id, version: 0, ask: load });
  const absence = broken ? labels.imageBroken : answer ? labels.imageMissing : common.loading;
  const size = width !== null && height !== null && `${width} × ${height}`;
  return (
    <figure class="inspector-picture">
      {url && !broken ? (
        <img src={url} alt={name ?? labels.image} onError={() => setBroken(true)} />
      ) : error !== null ? (
        <CallError message={error} onRetry={retry} />
      ) : (
        <p class="inspector-notice">{absence}</p>
      )}
      <figcaption class="inspector-note">{[name, media_type, size].filter(Boolean).join(" · ")}</figcaption>
    </figure>
  );
}
