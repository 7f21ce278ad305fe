<?php
// Symfony Workflow: moves articles through review, with guards and listeners.
error_reporting(E_ALL & ~E_DEPRECATED & ~E_USER_DEPRECATED);
set_include_path('/usr/share/php');
require_once 'Symfony/Component/Workflow/autoload.php';
require_once 'Symfony/Component/EventDispatcher/autoload.php';

use Symfony\Component\EventDispatcher\EventDispatcher;
use Symfony\Component\Workflow\{DefinitionBuilder, Transition, Workflow};
use Symfony\Component\Workflow\Event\{Event, GuardEvent};

$size = (int) ($argv[1] ?? 12_000);

final class Article
{
    private array $marking = [];

    public function __construct(public int $id) {}

    public function getMarking(): array
    {
        return $this->marking;
    }

    public function setMarking(array $marking, array $context = []): void
    {
        $this->marking = $marking;
    }
}

$definition = new DefinitionBuilder(['draft', 'facts', 'style', 'checked', 'edited', 'published', 'refused'], [
    new Transition('submit', 'draft', ['facts', 'style']),
    new Transition('check', 'facts', 'checked'),
    new Transition('edit', 'style', 'edited'),
    new Transition('publish', ['checked', 'edited'], 'published'),
    new Transition('refuse', ['checked', 'edited'], 'refused'),
])->build();
$checksum = 0;
$events = new EventDispatcher();
$events->addListener('workflow.review.guard.publish', fn(GuardEvent $event) => $event->setBlocked($event->getSubject()->id % 3 === 0));
$events->addListener('workflow.review.completed', function (Event $event) use (&$checksum): void {
    $checksum = crc32($checksum . $event->getTransition()->getName() . implode(',', array_keys($event->getMarking()->getPlaces())));
});
$workflow = new Workflow($definition, null, $events, 'review');
for ($n = 0; $n < $size; $n++) {
    for ($article = new Article($n); $open = $workflow->getEnabledTransitions($article);) {
        $workflow->apply($article, $open[$n % count($open)]->getName());
    }
}
echo $checksum, "\n";
